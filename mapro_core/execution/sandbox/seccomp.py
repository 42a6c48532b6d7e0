"""The system call filter for bubblewrap: threads are allowed, but new processes and sockets are not.

A resource limit cannot do this, because the limit on processes does not bind root, as whom containers often run.
"""

import errno
import platform
import struct

# By processor: the kernel's code for it, the number of clone, and those of the refused calls. These are clone3,
# io_uring_setup, socket, shmget, msgget, semget, unshare, and fork and vfork where they exist.
_CALLS = {
    "x86_64": (0xC000003E, 56, (435, 425, 41, 29, 68, 64, 272, 57, 58)),
    "aarch64": (0xC00000B7, 220, (435, 425, 198, 194, 186, 190, 97)),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_SET, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_CALL, _PROCESSOR, _FIRST_ARGUMENT = 0, 4, 16
_X32_CALLS = 0x40000000
_CLONE_THREAD = 0x10000
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_REFUSE = (_RETURN, 0, 0, 0x50000 | errno.ENOSYS)  # On this error the C library falls back from clone3 to clone.


def call_filter() -> bytes | None:
    """A BPF program, or None on a processor whose call numbers are not listed here."""
    if platform.machine() not in _CALLS:
        return None
    processor, clone, refused = _CALLS[platform.machine()]
    # An instruction is its operation, how many to skip if true and if false, and its operand.
    program = [
        *((_LOAD, 0, 0, _PROCESSOR), (_IF_EQUAL, 1, 0, processor), _REFUSE),
        *((_LOAD, 0, 0, _CALL), (_IF_AT_LEAST, 0, 1, _X32_CALLS), _REFUSE),
        *(instruction for call in refused for instruction in ((_IF_EQUAL, 0, 1, call), _REFUSE)),
        *((_IF_EQUAL, 0, 3, clone), (_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_SET, 1, 0, _CLONE_THREAD), _REFUSE),
        _ALLOW,
    ]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
