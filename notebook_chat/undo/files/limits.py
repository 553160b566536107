"""The bounds on following files. docs/undo.md lists them for users."""

from ...limits import MB

BACKUPS_BYTES = 2000 * MB  # of the whole kernel, and never more than a quarter of the free space
# The next three are for copies. A clone may be of any size.
FILE_BYTES = 500 * MB  # of a file that is about to be written
EARLY_BACKUP_FILE_BYTES = 16 * MB  # of one that only may be
EARLY_BACKUP_BYTES = 128 * MB  # of all such files
EARLY_BACKUP_FILES = 2_000
EARLY_BACKUP_SECONDS = 2.0

SCAN_ENTRIES = 10_000
SCAN_SUBFOLDER_ENTRIES = 2_000  # so that one set of images does not use up the scan
SCAN_SECONDS = 1.0

FOLLOWED_FILES = 10_000  # in one turn
LISTED_FILES = 50  # the others share a line
NAMED_FILES = 200  # in one step's code
HASHED_BYTES = 256 * MB  # after one step. Beyond that, later work is told by size and time

TEXT_BYTES = 4 * MB  # to be compared by line
DETAIL_LINES = 200
DETAIL_CHARS = 20_000
