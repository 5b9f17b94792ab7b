cmake_minimum_required(VERSION 3.18...4.0)
project(words LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(cymedoids 0.2 CONFIG REQUIRED)

Python_add_library(words MODULE WITH_SOABI words.cpp)
target_link_libraries(words PRIVATE cymedoids::cymedoids)
target_compile_features(words PRIVATE cxx_std_17)
install(TARGETS words DESTINATION .)
