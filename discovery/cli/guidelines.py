from discovery.cli.console import command, conclude
from discovery.cli.options import ConfigFile, Output


def guidelines(config: ConfigFile, output: Output = None) -> None:
    """Write the guidelines again from the newest codebook."""
    from discovery.study.finalizing import write_guidelines
    from discovery.study.folder import open_study

    _, folder = open_study(config, output)
    conclude(
        write_guidelines(folder), command("sheets", config, output, "--annotators", "ana,ben,cy")
    )
