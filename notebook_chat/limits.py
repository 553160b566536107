"""Every size and time limit, in one place. docs/limits.md lists them for users."""

MB = 1_000_000

MESSAGE_CHARS = 1_000_000
# A browser-to-kernel message over 10 MiB drops the websocket, and base64 adds a third.
UPLOAD_BYTES = 6 * MB
AGENT_LINE_BYTES = 64 * MB
RECORD_BYTES = 256 * MB
REASON_CHARS = 4_000
TOOL_OUTPUT_CHARS = 200_000
CATCH_UP_CHARS = 24_000
QUOTED_ANSWER_CHARS = 20_000  # in the error for one that does not fit its type
CHECKPOINTS = 100  # the turns of one persona that Edit and Retry can fork from
SAVED_OUTPUT_CHARS = 8_000
SAVED_IMAGE_CHARS = 200_000
REPLY_PICTURES = 20  # from the agent's folder
REPLY_PICTURE_BYTES = 6 * MB  # all of them together
DOWNLOAD_BYTES = 25 * MB  # of a file that a reply links to

PAGE_MESSAGES = 30
FLUSH_SECONDS = 0.036
START_SECONDS = 90.0
REQUEST_SECONDS = 30.0
UNSEEN_SECONDS = 30  # until the agents of a chat that has left the page are ended
PERSONAS = 100  # in one chat
ANSWER_RETRIES = 2
CANCEL_SECONDS = 2.5
LATE_SECONDS = 0.25  # some agents send the last of a reply just after ending its turn
EXIT_SECONDS = 3.0


def size_text(size: int) -> str:
    if size >= MB:
        return f"{size / MB:.1f} MB" if size < 1000 * MB else f"{size / MB / 1000:,.1f} GB"
    return f"{size / 1000:.0f} kB" if size >= 1000 else f"{size} byte{'s' * (size != 1)}"


def shorten(text: str, limit: int) -> str:
    """Keep both ends of `text`, and mark the cut."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n… {len(text) - 2 * half:,} characters cut …\n{text[len(text) - half :]}"


def keep_latest[K, V](latest: dict[K, V], key: K, value: V, most: int) -> None:
    """Beyond `most` entries, the oldest goes."""
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]
