"""Numbers, flags and codes as people write them."""

import polars as pl

from model_lib.errors import UserError

BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "\u2013", "\u2014"]
FLAG_WORDS = {
    **dict.fromkeys(["y", "yes", "t", "true", "x", "on", "ja", "oui", "wahr", "vrai"], "1"),
    **dict.fromkeys(["n", "no", "f", "false", "off", "nein", "non", "falsch", "faux"], "0"),
}
CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|R|KSh|kr\.?|zł)"
UNIT = r"(?i:kg|pcs?|ea|units?)"
# Groups of three, or of two as in India, ahead of the decimal mark.
GRAMMAR = {
    mark: rf"^[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
    rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?$"
    for mark, group in ((".", ", '"), (",", ". '"))
}
MANGLED_CODE = r"^\d[.,]\d+E\+\d+$"


class AmbiguousNumbersError(UserError):
    """The file alone does not settle the decimal mark."""


def is_blank(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars().str.to_lowercase().is_in(BLANKS).fill_null(True)


def bare_numbers(texts: pl.Series, is_flag: bool) -> pl.Series:
    """Digits, separators and a leading sign: no currency, unit, brackets or percent sign."""
    bare = texts.str.normalize("NFKC").str.strip_chars().str.strip_prefix("'")
    if is_flag:
        bare = bare.str.to_lowercase().replace_strict(FLAG_WORDS, default=bare)
    return (
        bare.str.replace_many({"\u2212": "-", "\u2013": "-", "\u2019": "'"})
        .str.replace(r"^\((.*)\)$|^(.+)-$", "-${1}${2}")
        .str.replace(rf"^([+-]?){CURRENCY}\s*([+-]?[\d.,])", "${1}${2}")
        .str.replace(rf"(\d)\s*(?:{CURRENCY}|{UNIT}|%)$", "${1}")
    )


def shown_decimal(bare: pl.Series) -> str | None:
    """The decimal mark that more of the values can only be read with."""
    point, comma = (bare.str.contains(GRAMMAR[mark]) for mark in ".,")
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return None if lead == 0 else "." if lead > 0 else ","


def to_numbers(texts: pl.Series, bare: pl.Series, decimal: str | None) -> pl.Series:
    """Null where a text is no number. With no decimal mark given, none may be needed."""
    if decimal is None:
        is_open = (
            bare.str.contains(r"\d[.,]\d")
            & bare.str.contains(GRAMMAR["."])
            & bare.str.contains(GRAMMAR[","])
        )
        if is_open.any():
            text = texts.filter(is_open)[0]
            raise AmbiguousNumbersError(
                text, f"the number {text} is ambiguous; set decimal to '.' or ','"
            )
    mark = decimal or "."
    plain = bare.str.replace_all("[, ']" if mark == "." else "[. ']", "").str.replace(",", ".")
    numbers = plain.cast(pl.Float64, strict=False).set(~bare.str.contains(GRAMMAR[mark]), None)
    return numbers / (1 + 99 * texts.str.contains("%").cast(pl.Float64))


def to_codes(values: pl.Series) -> pl.Series:
    """Text as typed, less surrounding space and a spreadsheet's ="007" guard. Blank is null."""
    if values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    codes = values.cast(pl.String).str.normalize("NFC").str.replace_all("[\u200b\ufeff]", "")
    return (
        codes.str.replace_all("\u00a0", " ")
        .str.strip_chars()
        .str.replace(r'^="(.*)"$', "${1}")
        .replace("", None)
    )
