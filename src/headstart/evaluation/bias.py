"""The reasons why labels may not stand for the other rows, in words."""

from headstart.findings import LabeledBlock, OnlyCorrections, PossibleLeak, Shift, SkewedShares

Bias = LabeledBlock | OnlyCorrections | PossibleLeak | Shift | SkewedShares


def describe_bias(bias: Bias) -> str:
    """A clause that can follow "since"."""
    if isinstance(bias, PossibleLeak):
        return f"{bias.column!r} gives away the labels, and may not do so on the other rows"
    if isinstance(bias, LabeledBlock):
        return "the labeled rows lie in one block, which may differ from the rest"
    if isinstance(bias, OnlyCorrections):
        return "you seem to have labeled only rows whose guess is wrong"
    if isinstance(bias, SkewedShares):
        how = f"{str(bias.label)!r} is {bias.share:.0%} of them, and seems rarer elsewhere"
        return f"the labels' shares differ from the table's ({how})"
    if bias.column is None:
        how = "they are much closer to each other than to the others"
    else:
        how = f"in {bias.column!r}, {bias.outside:.0%} of the others lie outside their range"
    return f"the labeled rows differ from the rest ({how})"
