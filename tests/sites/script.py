"""Writes from Python: directly, through the standard library, in a thread and in a handler."""
import asyncio
import os
import pathlib
import signal
import threading

fd = os.open("data", os.O_WRONLY | os.O_CREAT)


def größe():
    os.write(fd, b"333")  # site: 3


async def be_signalled():
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, lambda: None)
    os.kill(os.getpid(), signal.SIGUSR1)


for _ in range(50):
    os.write(fd, b"1")  # site: 1
    os.write(fd, b"22")  # site: 2
thread = threading.Thread(target=größe)
thread.start()
thread.join()
pathlib.Path("data").write_bytes(b"4444")  # site: 4
for number in range(1000):
    exec(compile("os.write(fd, b'55555')", f"made{number}.py", "exec"))
asyncio.run(be_signalled())
