"""Generated jobs for each rule: with the fault, repaired, and a harmless look-alike.

A scene gets an empty job of four ranks and one of VARIANTS. Its decorator has what the finding must
say of the faulty one. Every job is padded to one second or more."""
import dataclasses

from support.traces import Trace, note

VARIANTS = FAULT, REPAIRED, ALIKE = "fault", "repaired", "look-alike"
KIB, MIB = 1 << 10, 1 << 20
FULL_SPEED = 2 << 30
ALL = [0, 1, 2, 3]
PATH = "/data/out"
SCENES = {}


def scene(kind, seconds, ranks, site, path=None):
    def register(build):
        SCENES[kind] = build, {"kind": kind, "seconds": seconds, "ranks": ranks, "site": site,
                               "path": path}
        return build
    return register


@dataclasses.dataclass
class Rank:
    """Makes calls one after the other."""
    process: object
    now: float = 0.001

    def __post_init__(self):
        self.number, self.world = self.process.rank, self.process.world
        self.file = self.process.comm(None, parent=self.world)
        byte = self.process.define("DATATYPE", [0, 1, 0, 1, 0, 1, 0, 0], "MPI_BYTE")
        self.view = self.process.define("VIEW", [0, byte, byte], "native")

    def call(self, name, seconds, inside=(), **fields):
        """`inside` has the name, seconds and fields of each call that this one makes."""
        at = self.now + 1e-8
        for inner, length, given in inside:
            self.process.call(inner, at, at + length, **{"path": fields.get("path"), **given})
            at += length + 1e-8
        self.process.call(name, self.now, self.now + seconds, **fields)
        self.now += seconds + 1e-8

    def until(self, name, end, **fields):
        self.call(name, max(end - self.now, 0) + 1e-6, **fields)

    def io(self, name, seconds, offset, size, path=PATH, site="io.c:10", **fields):
        if name.startswith("MPI"):
            fields = {"comm": self.file, "view": self.view, **fields}
        self.call(name, seconds, path=path, offset=offset, bytes=size, site=site, **fields)


class Job:
    def __init__(self, ranks=4, **options):
        self.trace = Trace(ranks, **options)
        self.ranks = [Rank(process) for process in self.trace.ranks]

    def __iter__(self):
        return iter(self.ranks)

    def together(self, name="MPI_Barrier", site="main.c:90"):
        last = max(rank.now for rank in self)
        for rank in self:
            rank.until(name, last, comm=rank.world, site=site)

    def message(self, sender, receiver, site="comm.c:20", size=8, blocks=False):
        sender, receiver = self.ranks[sender], self.ranks[receiver]
        met = max(sender.now, receiver.now)
        fields = {"tag": 1, "bytes": size}
        sender.until("MPI_Send", met if blocks else sender.now, comm=sender.world,
                     peer=receiver.number, site=site, **fields)
        receiver.until("MPI_Recv", met, comm=receiver.world, peer=sender.number, site="comm.c:30",
                       **fields)

    def write(self):
        self.together()
        return self.trace.write("trace", seconds=max(1, self.ranks[0].now + 0.001))


def system(name, seconds, size=0, **fields):
    return name, seconds, {"bytes": size, **fields}


def small(job, variant, name):
    """The look-alike has as many small calls, but they cost nothing that matters."""
    for rank in job:
        count, size, seconds = {FAULT: (500, 100, 1e-3), REPAIRED: (1, 50000, 1e-3),
                                ALIKE: (500, 100, 1e-5)}[variant]
        for i in range(count):
            rank.io(name, seconds, (rank.number * count + i) * size, size)


@scene("small-writes", 0.5, ALL, "io.c:10", PATH)
def small_writes(job, variant):
    small(job, variant, "pwrite")


@scene("small-reads", 0.5, ALL, "io.c:10", PATH)
def small_reads(job, variant):
    small(job, variant, "pread")


@scene("independent-io", 0.4, ALL, "io.c:10", PATH)
def independent_io(job, variant):
    """In the look-alike each rank has a block of its own."""
    for rank in job:
        if variant == REPAIRED:
            rank.io("MPI_File_write_at_all", 0.02, rank.number * MIB, MIB,
                    inside=[system("pwrite", 0.015, MIB)])
            continue
        for i in range(200):
            piece = i * 4 + rank.number if variant == FAULT else rank.number * 400 + 2 * i
            rank.io("MPI_File_write_at", 2e-3, piece * KIB, KIB,
                    inside=[system("pwrite", 1e-3, KIB)])


@scene("read-modify-write", 0.2 + 0.2 * 3 / 4, ALL, "io.c:10", PATH)
def read_modify_write(job, variant):
    """In the look-alike the program itself reads, and then writes."""
    for rank in job:
        at = rank.number * 4 * MIB
        if variant == ALIKE:
            rank.io("MPI_File_read_at", 0.21, at, MIB, inside=[system("pread", 0.2, MIB)])
        rank.io("MPI_File_write_at", 0.41, at, MIB,
                inside=[system("pread", 0.2, 4 * MIB), system("pwrite", 0.2, 4 * MIB)]
                if variant == FAULT else [system("pwrite", 0.4, MIB)])


@scene("lock-contention", 0.38, ALL, "io.c:8", PATH)
def lock_contention(job, variant):
    """In the look-alike, locks and unlocks are slow alike, as on a distant server."""
    lock, unlock = {FAULT: (0.02, 0.001), REPAIRED: (0.001, 0.001), ALIKE: (0.02, 0.02)}[variant]
    for rank in job:
        for i in range(20):
            rank.call("fcntl", lock, path=PATH, site="io.c:8")
            rank.io("pwrite", 1e-3, (rank.number * 20 + i) * MIB, MIB)
            rank.call("fcntl", unlock, op="UNLOCK", path=PATH, site="io.c:12")


@scene("collective-overhead", 0.6 - 2 * 0.05, ALL, "io.c:10", PATH)
def collective_overhead(job, variant):
    """In the look-alike the call is as slow, but so is its one aggregator's file system."""
    call, access = {FAULT: (0.6, 0.05), REPAIRED: (0.1, 0.05), ALIKE: (0.6, 0.55)}[variant]
    for rank in job:
        rank.io("MPI_File_write_at_all", call, rank.number * MIB, MIB,
                inside=[system("pwrite", access, 4 * MIB)] * (rank.number == 0))


@scene("collective-broken", 0.5, ALL, "io.c:10", PATH)
def collective_broken(job, variant):
    """The look-alike never asks for a collective transfer."""
    for rank in job:
        rank.call("H5Dwrite", 0.5, path=PATH, object="/x", bytes=MIB, site="io.c:10",
                  collective_asked=variant != ALIKE, collective_used=variant == REPAIRED,
                  cause="datatype conversion" if variant == FAULT else 0)


@scene("late-arrival", 0.4, [2], "io.c:10", PATH)
def late_arrival(job, variant):
    """In the look-alike all come late together."""
    for rank in job:
        rank.now += 0.4 * (variant == ALIKE or (variant == FAULT and rank.number == 2))
    end = max(rank.now for rank in job) + 0.1
    for rank in job:
        start, rank.now = rank.now, end - 0.095
        rank.process.call("pwrite", rank.now, end - 0.005, path=PATH, bytes=MIB)
        rank.now = start
        rank.io("MPI_File_write_at_all", end - start, rank.number * MIB, MIB)


def uneven(job, shares, others_compute=False):
    for rank, share in zip(job, shares):
        if share:
            rank.io("pwrite", share / 100, rank.number << 30, share * MIB)
        rank.now += others_compute * (max(shares) - share) / 100


@scene("serial-io", 0.8 - 0.2, [0], "io.c:10", PATH)
def serial_io(job, variant):
    """In the look-alike the others compute meanwhile."""
    uneven(job, [20] * 4 if variant == REPAIRED else [80, 0, 0, 0], variant == ALIKE)


@scene("io-imbalance", 0.5 - 0.2, [3], "io.c:10", PATH)
def io_imbalance(job, variant):
    uneven(job, [20] * 4 if variant == REPAIRED else [10, 10, 10, 50], variant == ALIKE)


@scene("redundant-reads", 0.45, ALL, "io.c:10", PATH)
def redundant_reads(job, variant):
    """The look-alike reads the same place after writing it anew."""
    for rank in job:
        for _ in range(1 if variant == REPAIRED else 10):
            if variant == ALIKE:
                rank.io("pwrite", 0.001, rank.number * MIB, MIB, site="io.c:9")
            rank.io("pread", 0.05, rank.number * MIB, MIB)


@scene("metadata-storm", 0.6, ALL, "io.c:5", "/data/0.0")
def metadata_storm(job, variant):
    """The look-alike opens one file, slowly."""
    count, seconds = {FAULT: (200, 2e-3), REPAIRED: (1, 2e-3), ALIKE: (1, 0.4)}[variant]
    for rank in job:
        for i in range(count):
            path = f"/data/{rank.number}.{i}"
            rank.call("open", seconds + 1e-6 * (path == "/data/0.0"), path=path, site="io.c:5")
            rank.call("close", 1e-3, path=path, site="io.c:6")


@scene("frequent-sync", 0.49 - 0.1 / 256, ALL, "io.c:11", PATH)
def frequent_sync(job, variant):
    """The look-alike syncs as often, but each of its files once."""
    for rank in job:
        for i in range(50):
            path = f"{PATH}{i}" if variant == ALIKE else PATH
            rank.io("pwrite", 1e-6, (rank.number * 50 + i) * 4 * KIB, 4 * KIB, path)
            if variant != REPAIRED or i == 49:
                rank.call("fsync", 0.01, path=path, site="io.c:11")


@scene("shared-pointer", 0.45, ALL, "io.c:10", PATH)
def shared_pointer(job, variant):
    """In the look-alike the pointer costs little beside the data."""
    for rank in job:
        for i in range(50):
            if variant == REPAIRED:
                rank.io("MPI_File_write_at", 1.1e-3, (rank.number * 50 + i) * MIB, MIB,
                        inside=[system("pwrite", 1e-3, MIB)])
            else:
                rank.io("MPI_File_write_shared", 0.01, -1, MIB,
                        inside=[system("pread", 1e-4, 8, path="/data/.out.shfp"),
                                system("pwrite", 1e-3 if variant == FAULT else 9e-3, MIB)])


@scene("late-sender", 0.5, [0], "comm.c:20")
def late_sender(job, variant):
    """Down a chain. In the look-alike one idle rank waits for three that are equally busy."""
    for rank in job.ranks[:{FAULT: 1, REPAIRED: 0, ALIKE: 3}[variant]]:
        rank.now += 0.5
    for sender in range(3):
        job.message(sender, sender + 1, site=f"comm.c:{20 + sender}")


@scene("late-receiver", 0.5, [1, 3], "comm.c:30")
def late_receiver(job, variant):
    """In the look-alike the sends return at once, and the senders compute meanwhile."""
    for sender in 0, 2:
        job.ranks[sender + 1].now += 0.5 * (variant != REPAIRED)
        job.message(sender, sender + 1, size=MIB, blocks=variant != ALIKE)
        job.ranks[sender].now += 0.5 * (variant == ALIKE)


@scene("collective-wait", 0.6, [1], "solve.c:7")
def collective_wait(job, variant):
    """In the look-alike one rank is early."""
    for _ in range(3):
        for rank in job:
            rank.now += {FAULT: 0.1 + 0.2 * (rank.number == 1), REPAIRED: 0.15,
                         ALIKE: 0.3 * (rank.number != 1)}[variant]
        job.together("MPI_Allreduce", "solve.c:7")


@scene("busy-polling", 0.4 - 10**6 * 11e-9, ALL, "comm.c:40")
def busy_polling(job, variant):
    """The look-alike polls as often, with much work in between."""
    polls = {FAULT: (10**6, 0.4), REPAIRED: (10, 1e-5), ALIKE: (10**6, 0.04)}[variant]
    for rank in job:
        rank.process.call("MPI_Iprobe", rank.now, rank.now + 1e-7, site="comm.c:40", found=0)
        rank.call("MPI_Iprobe", 0.5, site="comm.c:40", found=0, polls=polls)


@scene("failed-io", 0, [2], "io.c:10", PATH)
def failed_io(job, variant):
    """The look-alike asks whether files exist, and tries again when interrupted."""
    rank = job.ranks[2]
    if variant == ALIKE:
        rank.call("stat", 1e-5, path=PATH, error="ENOENT")
        rank.call("open", 1e-5, path="/data/options", flags=0, error="ENOENT")
        rank.call("MPI_File_open", 1e-5, path=PATH, error="MPI_ERR_NO_SUCH_FILE")
        rank.call("MPI_File_open", 1e-5, path=PATH, error=0)
        rank.io("pwrite", 1e-5, 0, 0, error="EINTR")
    fails = variant == FAULT
    rank.io("MPI_File_write_at", 1e-4, 0, 0 if fails else KIB, error="MPI_ERR_IO" if fails else 0,
            inside=[system("pwrite", 1e-5, error="ENOSPC" if fails else 0)])


@scene("overlapping-writes", 0, [0, 1], "io.c:10", PATH)
def overlapping_writes(job, variant):
    """In the look-alike a message orders the writes."""
    job.ranks[0].io("pwrite", 1e-4, 0, KIB)
    if variant == ALIKE:
        job.message(0, 1)
    job.ranks[1].now += 0.001
    job.ranks[1].io("pwrite", 1e-4, KIB - (variant != REPAIRED), KIB)


@scene("unfinished-request", 0, [0], "comm.c:20")
def unfinished_request(job, variant):
    """The look-alike frees its request."""
    zero, one = job.ranks[:2]
    zero.call("MPI_Isend", 1e-6, comm=zero.world, peer=1, tag=0, bytes=8, request=1,
              site="comm.c:20")
    one.call("MPI_Recv", 1e-5, comm=one.world, peer=0, tag=0, bytes=8)
    if variant == REPAIRED:
        zero.call("MPI_Wait", 1e-6, notes=[note("DONE", request=1, origin="MPI_Isend")])
    elif variant == ALIKE:
        zero.call("MPI_Request_free", 1e-6, op="FREE", request=1)


@scene("collective-mismatch", 0, [3], "solve.c:9")
def collective_mismatch(job, variant):
    """In the look-alike the different calls are on different communicators."""
    for rank in job:
        odd = rank.number == 3 and variant != REPAIRED
        comm = rank.process.comm([3] if odd else [0, 1, 2], rank.world, 1) if variant == ALIKE \
            else rank.world
        rank.call("MPI_Reduce" if odd else "MPI_Bcast", 1e-5, comm=comm,
                  root=3 if odd and variant == ALIKE else 0, site=f"solve.c:{9 if odd else 7}")
