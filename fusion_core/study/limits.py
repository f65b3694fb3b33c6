"""How large a saved study may be. The launcher reads these before any library is loaded, so nothing is imported."""

# Above all that the limits on a table and on a run allow together, so that whatever can be run can be saved.
MOST_BYTES, MOST_UNPACKED, MOST_JSON = 4 * 2**30, 4 * 2**30, 600 * 2**20
# One visitor's file must not take the memory of a server that others share.
MOST_UNPACKED_WHEN_SHARED = 2**30
