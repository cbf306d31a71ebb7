import shutil
import sys

with open("data", "w") as out:
    for i in range(5000):
        print(i, file=out)
with open("data", "ab") as out:
    out.write(b"x" * 100000)
shutil.copyfile("data", "copy")
with open("copy") as lines:
    print(sum(1 for _ in lines), sys.stdin.read())
