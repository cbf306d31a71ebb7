"""Does random I/O on the file `data`, and prints the true offset and size of each transfer.

The truth comes from /proc.
"""
import fcntl
import json
import os
import random
import subprocess
import sys

choose = random.Random(int(sys.argv[1]))
truth = []


def position(fd):
    with open(f"/proc/self/fdinfo/{fd}") as info:
        return int(info.readline().split()[1])


def read(fd):
    start = position(fd)
    truth.append(["read", start, len(os.read(fd, choose.randrange(1, 50)))])


def write(fd):
    size = os.write(fd, b"x" * choose.randrange(1, 50))
    truth.append(["write", position(fd) - size, size])


def pwrite(fd):
    offset = choose.randrange(500)
    lands = os.fstat(fd).st_size if fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_APPEND else offset
    truth.append(["pwrite", lands, os.pwrite(fd, b"y" * 7, offset)])


def seek(fd):
    os.lseek(fd, choose.randrange(20), choose.choice([os.SEEK_SET, os.SEEK_CUR, os.SEEK_END]))


def toggle_append(fd):
    fcntl.fcntl(fd, fcntl.F_SETFL, fcntl.fcntl(fd, fcntl.F_GETFL) ^ os.O_APPEND)


def replace(fd):
    new = choose.choice([lambda: os.open("data", os.O_RDWR), lambda: os.open("data", os.O_RDWR),
                         lambda: os.open("data", os.O_RDWR | os.O_APPEND), lambda: os.dup(fd),
                         lambda: fcntl.fcntl(fd, fcntl.F_DUPFD, choose.randrange(900))])()
    index = choose.randrange(len(descriptors))
    if choose.random() < 0.5:
        os.dup2(new, descriptors[index])
        os.close(new)
    else:
        os.close(descriptors[index])
        descriptors[index] = new


def move_in_child(fd):
    way = choose.randrange(3)
    if way == 0:
        if os.fork() == 0:
            os.lseek(fd, 33, os.SEEK_SET)
            os._exit(0)
        os.wait()
        return
    command = ["/bin/dd", "bs=1", "skip=1", "count=0", "status=none"]
    if way == 1:
        subprocess.run(command, stdin=fd, check=True)
    else:
        os.posix_spawn(command[0], command, {}, file_actions=[(os.POSIX_SPAWN_DUP2, fd, 0)])
        os.wait()


descriptors = [os.dup(0), *(os.open("data", os.O_RDWR) for _ in range(3))]
for action in choose.choices([read, write, pwrite, seek, toggle_append, replace, move_in_child],
                             [30, 30, 5, 10, 2, 15, 1], k=1500):
    action(choose.choice(descriptors))
print(json.dumps({"pid": os.getpid(), "transfers": truth}))
