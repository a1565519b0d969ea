"""A kernel with less to offer, for one process."""

import ctypes
import errno


def without_system_call(name):
    """Makes the worker's kernel seem to lack a system call."""

    def install():
        library = ctypes.CDLL("libseccomp.so.2")
        library.seccomp_init.restype = ctypes.c_void_p
        allow, not_implemented = 0x7FFF0000, 0x50000 | errno.ENOSYS
        rules = ctypes.c_void_p(library.seccomp_init(allow))
        number = library.seccomp_syscall_resolve_name(name.encode())
        assert library.seccomp_rule_add(rules, not_implemented, number, 0) == 0
        assert library.seccomp_load(rules) == 0

    return {"preexec_fn": install}
