"""``tripletlab run`` and ``tripletlab demo``."""

from pathlib import Path

import click

_simulate = click.option("--simulate", is_flag=True, help="Let a simulated observer answer.")


@click.command()
@click.argument("script", type=click.Path(path_type=Path))
@click.option("--participant", required=True, help="The participant's id, such as p01.")
@_simulate
@click.option("--out", default="data", show_default=True, help="The folder for the sessions.")
@click.option("--seed", type=int, help="Fixes the order of trials.")
@click.option("--new-session", is_flag=True, help="Leave an unfinished session as it is.")
def run(
    script: Path, participant: str, simulate: bool, out: str, seed: int | None, new_session: bool
) -> None:
    """Run, or resume, the experiment that SCRIPT defines."""
    from tripletlab.scripts import read_script

    experiment, observer = read_script(script)
    if simulate:
        experiment.simulate(observer, participant, out, seed, new_session=new_session)
    else:
        experiment.run(participant, out, seed=seed, new_session=new_session)


@click.command()
@_simulate
@click.option("--out", default="tripletlab-demo", show_default=True, help="The folder for it.")
def demo(simulate: bool, out: str) -> None:
    """Try a two-minute session, and open its report."""
    from tripletlab.demo import run_demo

    run_demo(out, simulate)
