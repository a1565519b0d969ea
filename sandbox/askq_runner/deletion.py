"""Makes deleting and renaming work in a jail, whose kernel rules let no file lose its last name.

A deleted file moves to a hidden folder. There it still counts towards the folder's limits, and it
becomes no artifact. Outside a jail the real calls succeed, and nothing changes.
"""

import ctypes
import errno
import itertools
import os
from typing import Any

AT_FDCWD = -100
RENAME_NOREPLACE = 1
DELETED_FOLDER = ".deleted"

_real_unlink, _real_rename = os.unlink, os.rename
_renameat2 = ctypes.CDLL(None, use_errno=True).renameat2
_numbers = itertools.count()
_bins: list[str] = []


def _move(source: Any, target: Any, source_fd: int | None, target_fd: int | None) -> None:
    folders = [AT_FDCWD if fd is None else fd for fd in (source_fd, target_fd)]
    paths = os.fsencode(source), os.fsencode(target)
    if _renameat2(folders[0], paths[0], folders[1], paths[1], RENAME_NOREPLACE) != 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code), os.fspath(source))


def _unlink(path: Any, *, dir_fd: int | None = None) -> None:
    if not _bins:
        _real_unlink(path, dir_fd=dir_fd)
        return
    if dir_fd is None and os.path.isdir(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    # Below a private folder, the jail can reach its own only by a relative path.
    folder = os.path.relpath(_bins[0])
    os.makedirs(folder, exist_ok=True)
    _move(path, os.path.join(folder, str(next(_numbers))), dir_fd, None)


def _rename(
    src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None
) -> None:
    if not _bins:
        _real_rename(src, dst, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)
        return
    try:
        _move(src, dst, src_dir_fd, dst_dir_fd)
    except FileExistsError:
        if not os.path.samestat(os.stat(src, dir_fd=src_dir_fd), os.stat(dst, dir_fd=dst_dir_fd)):
            _unlink(dst, dir_fd=dst_dir_fd)
            _move(src, dst, src_dir_fd, dst_dir_fd)


def install() -> None:
    """Must run before tempfile is imported, which keeps its own reference to os.unlink."""
    vars(os).update(unlink=_unlink, remove=_unlink, rename=_rename, replace=_rename)


def set_folder(folder: str) -> None:
    """Called in the jail."""
    _bins.append(os.path.join(folder, DELETED_FOLDER))
