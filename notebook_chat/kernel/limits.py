"""How much the kernel tools and attachments take in and give out. The manual lists them for users."""

from ..limits import MB

COLUMNS = 200
PREVIEW_COLUMNS = 40
PREVIEW_ROWS = 5  # at each end
EXACT_STATISTICS_CELLS = 500_000
SAMPLED_ROWS = 10_000
DESCRIPTION_CHARS = 12_000
INSPECT_SECONDS = 3.0

PAGE_CHARS = 13_000  # of code or prose, this much is seldom split again by tools/pages.py
RESULT_CHARS = 20_000  # of an attached cell's outputs
RUN_OUTPUTS = 200
RUN_IMAGES = 8
IMAGE_BYTES = 3_750_000  # 5 MB as base64, the most that model providers take
IMAGE_PIXELS = 1200  # the longer side of an attached Pillow image
MAIN_THREAD_SECONDS = 10.0  # how long a script's main thread may be away

NOTEBOOK_CHARS = 40_000
CELL_SOURCE_CHARS = 4_000
CELL_OUTPUT_CHARS = 1_500
ONE_CELL_CHARS = 100_000

ATTACHMENTS = 20
FILE_CHARS = 40_000
NOTEBOOK_FILE_BYTES = 64 * MB
COMPLETIONS = 30
