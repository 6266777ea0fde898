cmake_minimum_required(VERSION 3.16)
project(convert LANGUAGES C)

find_package(graphkiln REQUIRED)
add_executable(convert convert.c)
target_link_libraries(convert PRIVATE graphkiln::graphkiln)
