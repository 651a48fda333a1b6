"""What a refusal advises, as keywords that can be passed straight back."""

import pytest

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.votes import read_questions, read_votes


def read(source, **keywords):
    """As the command line would: by question only if that is asked for."""
    return (read_questions if "questions" in keywords else read_votes)(source, **keywords)


def refusal(source, **keywords):
    with pytest.raises(InputError) as error:
        read(source, **keywords)
    return error.value


def advice_in(error):
    """A dict for each piece of advice. Options with only a space between them go together."""
    pieces = [{}]
    for part in error.message.parts:
        if isinstance(part, Option) and part.value is not None:
            pieces[-1][part.name] = part.value
        elif part != " ":
            pieces.append({})
    return [piece for piece in pieces if piece]


def follow(source, advice, **keywords):
    """Read `source`, which must be refused with `advice` among its remedies, in that way."""
    error = refusal(source, **keywords)
    assert advice in advice_in(error), error
    return read(source, **keywords | advice)
