#include <fstream>
#include <iostream>
#include <string>

int main()
{
    {
        std::ofstream out("data");
        for (int i = 0; i < 5000; i++)
            out << i << ' ' << i * 0.5 << '\n';
        out << std::string(100000, 'x') << std::endl;
    }
    std::ofstream("data", std::ios::app) << "more\n";
    std::ifstream in("data");
    for (std::string line; std::getline(in, line);)
        std::cout << line.size() << '\n';
    for (int number; std::cin >> number;)
        std::cout << number;
}
