cmake_minimum_required(VERSION 3.25)
project(EventBuilder LANGUAGES CXX)

find_package(Blau 0.1 REQUIRED)
add_executable(event_builder event_builder.cpp)
target_link_libraries(event_builder PRIVATE Blau::online)
