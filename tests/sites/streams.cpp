// Writes through libstdc++, much of which is inlined from its headers.
#include <fstream>

namespace solver
{
struct Output {
    void save(int step);
};

__attribute__((noinline)) void Output::save(int step)
{
    std::ofstream file("data");

    file << step << std::endl; /* site: flush */
    file << "the rest";
    file.close(); /* site: close */
}
} // namespace solver

int main(int argc, char **)
{
    solver::Output().save(argc);
}
