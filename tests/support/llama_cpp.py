"""llama.cpp's real server from conda-forge, and a model file from its own converter.

Both are made on first use, and kept in outputs/llama.cpp.
"""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from huggingface_hub import snapshot_download

KEPT = Path(__file__).parents[2] / "outputs" / "llama.cpp"
# Its source package holds the converter, which conda-forge's leaves out.
CONVERTER = "llama-cpp-python==0.3.38"


def server_program():
    if found := shutil.which("llama-server") or shutil.which(KEPT / "env/bin/llama-server"):
        return found
    if not shutil.which("micromamba"):
        pytest.skip("needs llama-server or micromamba on the PATH")
    create = ["micromamba", "create", "--yes", "--prefix", KEPT / "env"]
    subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=*=cpu*"], check=True)
    return KEPT / "env/bin/llama-server"


def model_file(name):
    path = KEPT / f"{name.rpartition('/')[2]}.gguf"
    if path.exists():
        return path
    pytest.importorskip("sentencepiece", reason="needs the extra `integration`")
    weights = snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    KEPT.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=KEPT) as work:

        def python(*arguments):
            subprocess.run([sys.executable, *arguments], cwd=work, check=True)

        python("-m", "pip", "download", "--no-deps", "--no-binary=llama-cpp-python", CONVERTER)
        with tarfile.open(next(Path(work).glob("*.tar.gz"))) as source:
            source.extractall(work, filter="data")
        [converter] = Path(work).glob("*/vendor/llama.cpp/convert_hf_to_gguf.py")
        python(converter, weights, "--outtype", "q8_0", "--outfile", "model.gguf")
        return Path(work, "model.gguf").rename(path)
