"""Spack recipe. docs/install.md says how to build a checkout with it."""
from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Sonde(CMakePackage):
    """A tracer and profiler for MPI programs and their I/O."""

    has_code = False  # There is no release to download: `spack dev-build` supplies the source.

    license("MIT")
    version("0.1.0")

    variant("mpi", default=True, description="Trace MPI calls")
    variant("otf2", default=True, description="Export to OTF2")

    requires("platform=linux")
    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("elfutils")
    depends_on("glib@2.68:")
    depends_on("jansson")
    depends_on("libmicrohttpd")
    depends_on("sqlite")
    depends_on("xxhash@0.8:")
    depends_on("zlib-api")
    depends_on("zstd@1.4.4: libs=shared,static")
    depends_on("mpi", when="+mpi")
    depends_on("otf2@3:", when="+otf2")

    def cmake_args(self):
        return [
            self.define("SONDE_MPICC", self.spec["mpi"].mpicc if "+mpi" in self.spec else ""),
            self.define("SONDE_DEVELOPER_PARTS", False),
        ]
