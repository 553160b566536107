"""What a kernel that we were not tested with may lack, and how to tell the person."""

from . import host, outputs


def described(*, passes_clicks: bool) -> str | None:
    costs = {
        "This kernel holds clicks back while a cell runs, so a blocking ask() needs approve=.": passes_clicks,
        "This kernel cannot update a cell's output, so the transcript is not saved in the notebook. "
        "Use Export to keep a copy.": outputs.can_update(),
        "This kernel does not say which cell is running. Pass name= so that the chat is found again.": (
            host.names_requests()
        ),
    }
    return " ".join(cost for cost, works in costs.items() if not works) or None
