"""A text file reads the same however it was saved."""

import codecs

import pytest
from spellrace.common.errors import InputError
from spellrace.common.reading import parse_value, read_json, read_toml

CONSENT = "Très bien: “5 €”, ÀÉÎ ñ¿¡.\n\nYour pay = 5\n\n\nThank you."
TOML = f'consent = """\n{CONSENT}"""\n'


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n", "\r\r\n"])
def test_a_text_keeps_its_words_and_paragraphs_in_any_encoding(tmp_path, end):
    text, path = TOML.replace("\n", end), tmp_path / "study.toml"
    unicode = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
    saved = [(mark + text).encode(encoding) for encoding in unicode for mark in ("", "\ufeff")]
    for data in [*saved, text.encode("cp1252"), text.encode() + b"\x1a"]:
        path.write_bytes(data)
        assert read_toml(path) == {"consent": CONSENT}, data[:8]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a = 1\nhand size = 3", r'"hand size" at line 2.*underscore'),
        (b"\x81\x8d\xff", "not a text file"),
        (b"x = " + (b"{" + b"a." * 75 + b"a=") * 78 + b"1" + b"}" * 78, "limit of 32"),
        (b"x = " + b"[" * 33 + b"]" * 33, "limit of 32"),
    ],
    ids=range(4),
)
def test_a_refusal_names_the_cause(tmp_path, caplog, data, message):
    (path := tmp_path / "board.toml").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_toml(path)
    assert not caplog.records


def test_an_empty_file_is_an_empty_table_and_no_json(tmp_path):
    for data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16):
        (path := tmp_path / "empty").write_bytes(data)
        assert read_toml(path) == {}
        with pytest.raises(InputError, match="not valid JSON"):
            read_json(path)


def test_a_typed_value_keeps_its_keys_and_has_the_same_limit():
    assert parse_value("{Big-One = 1}") == {"Big-One": 1}
    assert parse_value("[red, True, 2]") == ["red", True, 2]
    for inside in ("1", "red"):
        with pytest.raises(InputError, match="limit of 32"):
            parse_value("[" * 40 + inside + "]" * 40)
