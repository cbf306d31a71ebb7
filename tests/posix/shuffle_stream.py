"""Makes random calls on a stream, and prints the offset and size of each transfer by libc's ftell.

An odd seed puts the stream on a descriptor that a child has seen.
"""
import ctypes
import json
import os
import random
import sys

seed = int(sys.argv[1])
choose = random.Random(seed)
with open("data", "wb") as out:
    for _ in range(3000):
        out.write(choose.choices([b"12", b"a\0b", b"x" * 9000], [50, 5, 1])[0])
        out.write(choose.choice([b" ", b"\n"]))

libc, unwrapped = ctypes.CDLL(None), ctypes.CDLL("libc.so.6")
libc.fopen.restype = ctypes.c_void_p
stream, room = ctypes.c_void_p(libc.fopen(b"data", b"r+")), ctypes.create_string_buffer(20000)
if seed % 2:
    os.system("true")
reads = [lambda: libc.fscanf(stream, b"%*s"), lambda: libc.fscanf(stream, b"%*d"),
         lambda: libc.fgetc(stream), lambda: libc.fgets(room, choose.randrange(2, 50), stream),
         lambda: libc.fread(room, 7, choose.randrange(1, 999), stream)]
writes = [lambda: libc.fprintf(stream, b"%*d ", choose.randrange(5000), 1),
          lambda: libc.fputc(32, stream), lambda: libc.fwrite(room, 3, 5, stream)]
truth = []
for _ in range(100):
    for transfer in choose.choices(choose.choice([reads, reads, writes]), k=20):
        start = unwrapped.ftell(stream)
        transfer()
        truth.append([start, unwrapped.ftell(stream) - start])
    libc.fseek(stream, *choose.choice([(0, os.SEEK_CUR), (choose.randrange(99999), os.SEEK_SET),
                                       (ctypes.c_long(-100), os.SEEK_END)]))
    if choose.random() < 0.5:
        libc.fflush(stream)
libc.fclose(stream)
print(json.dumps(truth))
