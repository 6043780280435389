"""`make messages`: brings the catalogues into step with the messages in the code and the template."""

import io
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_dir

from analyzer.cli.app import app, with_help
from analyzer.model.dimensions import FILTERS

PACKAGE = Path(__file__).parents[1] / "analyzer"
CATALOGUES = sorted((PACKAGE / "locale").glob("*.po"))
HEADER = """msgid ""
msgstr ""
"Language: {locale}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: {plural_forms}\\n"

"""


def messages():
    """Each is a string, or a singular and a plural, with the file that holds it."""
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    found = extract_from_dir(PACKAGE, methods, {"**.html": {"silent": "false"}})
    helps = [(each.help, "cli") for each in with_help(app)]
    return (
        [(message, Path(file).as_posix()) for file, _line, message, *_rest in found]
        + helps
        + [(name, "model/dimensions.py") for name in FILTERS]
    )


def read(path):
    with path.open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def write(path, translations):
    """With no dates or line numbers, so that the file changes only when a message does. The opening comment stays."""
    catalogue = Catalog(translations.locale)
    for message, file in messages():
        catalogue.add(message, None, [(file, None)]).flags.clear()
    for entry in catalogue:
        if entry.id and (known := translations.get(entry.id)):
            forms = tuple(strings(known.string))
            entry.string = forms if entry.pluralizable else forms[0]  # a message can gain or lose its plural
    glossary = path.read_text(encoding="utf-8").partition('msgid ""')[0]
    entries = io.BytesIO()  # so that a failure leaves the file as it was
    pofile.write_po(entries, catalogue, width=0, omit_header=True)
    header = HEADER.format(locale=catalogue.locale, plural_forms=catalogue.plural_forms)
    path.write_bytes((glossary + header).encode() + entries.getvalue())
    return [message.id for message in catalogue if message.id and not any(strings(message.string))]


def strings(message):
    return list(message) if isinstance(message, tuple | list) else [message or ""]


if __name__ == "__main__":
    for catalogue_path in CATALOGUES:
        print(f"{catalogue_path.name}: {len(write(catalogue_path, read(catalogue_path)))} to translate")
