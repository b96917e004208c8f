find_package(Blau 0.1 REQUIRED COMPONENTS engine)
add_executable(add_numbers main.cpp)
target_link_libraries(add_numbers PRIVATE Blau::engine)
blau_algorithms(add_numbers HEADERS add_numbers.hpp)
