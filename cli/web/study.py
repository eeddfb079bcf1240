"""`spellrace study`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import options
from ..terminal.output import print_json, quiet_output, say, show


def study(
    store: Annotated[Path, typer.Argument(metavar="DIR", help="The store of `serve --study`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the report, tables and data here.")
    ] = None,
    delete: Annotated[
        str | None, typer.Option(metavar="ID", help="Delete all data of this participant.")
    ] = None,
    link: Annotated[
        str | None, typer.Option(metavar="ID", help="Give this participant a new address.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes that compute the costs.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Sum up a study of people with agents."""
    from ...common.errors import InputError
    from ...common.files import user_path
    from ...web.store import opened
    from ...web.studies.participants import delete_participant, new_address
    from ...web.studies.report import analyse

    if link is not None:
        if out or delete is not None:
            raise InputError("--link goes with neither --out nor --delete")
        with opened(user_path(store)) as kept:
            address = new_address(kept, link)
        if as_json:
            print_json({"address": address})
        else:
            say(f"The old address of {link} no longer works. Send her this one: {address}")
        return
    with quiet_output(as_json), opened(user_path(store)) as kept:
        try:
            if delete is not None:
                delete_participant(kept, delete)
                stale = f"Earlier results outside {out}/" if out else "Earlier results"
                say(f"Deleted {delete}. {stale} hold her data until you write them anew.")
            result = None if delete is not None and not out else analyse(kept, out, workers)
        finally:
            kept.erase_deleted()
    if result is not None:
        show(result, as_json)
    elif as_json:
        print_json({"deleted": delete})
