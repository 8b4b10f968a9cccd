"""Discovery on the paper's five targets. It prints the candidates, to be read beside Table 2.

python -m benchmarks.paper [--seeds 0 1 2] [--model local/small | --replies FOLDER]

Each run is an ordinary study, kept in outputs/bench-paper.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.relay import relay
from discovery import Study
from discovery.config import ModelSettings

ROOT = Path(__file__).parent.parent
SEMEVAL = "semeval2016/trainingdata-all-annotations.txt"
CORPORA = {
    "climate": SEMEVAL,
    "abortion": SEMEVAL,
    "biden": "pstance/biden.csv",
    "fauci": "covid19-stance/fauci.csv",
    "school-closures": "covid19-stance/school_closures.csv",
}


def open_study(name: str, seed: int, data: Path, model: ModelSettings) -> Study:
    """Return the study of the config `name`, on the corpus in `data` and with `model`."""
    folder = ROOT / "outputs" / "bench-paper" / f"{name}-{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    config = YAML().load(ROOT / "configs" / f"{name}.yaml")
    config["model"] = model.model_dump(exclude_defaults=True)
    YAML().dump(config, folder / "study.yaml")
    return Study(folder / "study.yaml", corpus=data / CORPORA[name], seed=seed, output=folder)


def run(data: Path, seeds: Sequence[int], model: ModelSettings, at_once: int) -> None:
    """Print the candidates of each target and seed. `at_once` studies run side by side."""
    studies = [open_study(name, seed, data, model) for name in CORPORA for seed in seeds]
    with ThreadPoolExecutor(at_once) as pool:
        for study, result in zip(studies, pool.map(Study.run, studies), strict=True):
            print(f"\n## {study.folder.name}\n")
            for candidate in result.details.discovery.candidates:
                print(f"- {candidate.name} ({len(candidate.items)} texts). {candidate.definition}")
                print(f"  - favor ({len(candidate.favor_items)}): {candidate.favor}")
                print(f"  - against ({len(candidate.against_items)}): {candidate.against}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local")
    parser.add_argument("--replies", type=Path, help="a folder of a large model's replies")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is missing. Name the data with --data.")
    if options.replies:
        with relay(options.replies) as model:
            run(options.data, options.seeds, model, at_once=len(CORPORA))
    else:
        run(options.data, options.seeds, ModelSettings(name=options.model), at_once=1)


if __name__ == "__main__":
    main()
