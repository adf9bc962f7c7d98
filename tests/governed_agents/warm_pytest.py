"""The real pytest, forked from a process that has already imported it.

Starting up takes most of a tiny suite's time. Run as a program, this serves `CLIENT`s at the
socket that it is given, until its standard input closes.
"""

import gc
import os
import select
import socket
import sys
from ast import literal_eval
from importlib import import_module

import pytest
from _pytest.config import default_plugins

CLIENT = """
import _socket, os, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({address!r})
outputs = b"".join(number.to_bytes(4, sys.byteorder) for number in (1, 2))
request = repr([os.getcwd(), dict(os.environ), sys.argv[1:]]).encode()
server.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, outputs)])
os._exit(server.recv(1)[0])
"""
UNUSED = "cacheprovider debugging doctest faulthandler legacypath logging pastebin stepwise"
OPTIONS = ["--tb=line", *(f"-pno:{name}" for name in UNUSED.split())]


def run(connection):
    request, outputs, _, _ = socket.recv_fds(connection, 1 << 16, 2)
    folder, environment, arguments = literal_eval(request.decode())
    for number, output in enumerate(outputs, 1):
        os.dup2(output, number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    code = pytest.main([*OPTIONS, *arguments])
    sys.stdout.flush()
    os._exit(code)


def serve(listener):
    gc.disable()
    gc.collect = lambda: 0
    for name in default_plugins:
        import_module(f"_pytest.{name}")
    sys.dont_write_bytecode = True
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if not (child := os.fork()):
                run(connection)
            connection.send(bytes([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256]))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
