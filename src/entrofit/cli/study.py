"""`entrofit study`: run the papers' results as experiments."""

from functools import partial
from pathlib import Path

import click

# The keys of theory.studies.STUDIES, which is too slow to import for --help.
SUMMARIES = {
    "theorem-2.3": "The error entropy tends to the least possible.",
    "theorem-2.5": "Under independent noise, the fit tends to the truth.",
    "theorem-2.6": "Under dependent noise it need not: Example 5.1.",
    "theorem-2.7": "A growing bandwidth repairs that.",
    "barron-cover": "Minimum complexity densities converge in L1.",
    "barron": "The risk is bounded by the index of resolvability.",
    "proposition-1": "Any permutation of the code converges in probability.",
    "proposition-2": "Yet the fit's norm can diverge.",
    "proposition-2-kl": "So can a density's Kullback-Leibler divergence.",
    "proposition-3": "Charging for a function's behaviour repairs that.",
}
NARROWEST, WIDEST = 1e-6, 1e6
_LISTING = "\b\nStudies:\n" + "\n".join(f"  {name:18}{summary}" for name, summary in SUMMARIES.items())


@click.command(epilog=_LISTING)
@click.argument("name", metavar="NAME|all", type=click.Choice([*SUMMARIES, "all"], case_sensitive=False))
@click.option(
    "--out",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="The folder for NAME.png and NAME.csv.",
)
@click.option(
    "--seed", metavar="N", type=click.IntRange(0), default=0, show_default=True, help="Fixes every sample."
)
@click.option(
    "--format", "image_format", type=click.Choice(["png", "svg"]), default="png", help="Of the picture."
)
@click.option("--largest", metavar="N", type=click.IntRange(10_000), help="Leave out samples of more rows.")
@click.option("--bandwidth", metavar="H", type=float, help="A fixed h in place of one theorem's schedule.")
def study(
    name: str, out: Path, seed: int, image_format: str, largest: int | None, bandwidth: float | None
) -> None:
    """Put a result of the papers to the test.

    Prints the claim, what was measured and whether they agree, and writes a picture and its table.
    The exit status is 1 if a study disagrees.
    """
    if bandwidth is not None and not name.startswith("theorem"):
        raise click.UsageError("--bandwidth needs one of the four studies named theorem-*.")
    if bandwidth is not None and not NARROWEST <= bandwidth <= WIDEST:
        raise click.BadParameter(f"give a number from {NARROWEST:g} to {WIDEST:g}.", param_hint="--bandwidth")
    out.mkdir(parents=True, exist_ok=True)

    from rich.console import Console
    from rich.progress import Progress

    from entrofit.estimators.summary import printable
    from entrofit.theory.studies import STUDIES, Bandwidth

    names = list(STUDIES) if name == "all" else [name]
    settings = {} if bandwidth is None else {"bandwidth": Bandwidth(bandwidth)}
    console, disagreeing = Console(stderr=True), []
    for done, chosen in enumerate(names):
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task(f"{chosen} ({done + 1} of {len(names)})", total=1)
            result = STUDIES[chosen](**settings).run(seed, largest, partial(progress.advance, task))
            picture, table = result.save(out, image_format)
        click.echo(f"{result}\n{printable(f'Wrote {picture} and {table}')}\n")
        if not result.agrees:
            disagreeing.append(chosen)
    if len(names) > 1:
        click.echo(f"{len(names) - len(disagreeing)} of {len(names)} studies agree.")
    if disagreeing:
        raise click.ClickException(f"The measurements disagree with {', '.join(disagreeing)}.")
