cmake_minimum_required(VERSION 3.20)
project(Crowd LANGUAGES CXX)

find_package(Tierra 0.1 REQUIRED)
find_package(Threads REQUIRED)

foreach(linkage static shared)
    add_executable(crowd_${linkage} crowd.cpp)
    target_compile_features(crowd_${linkage} PRIVATE cxx_std_17)
    target_link_libraries(crowd_${linkage} PRIVATE Tierra::${linkage} Threads::Threads)
    # A fused multiply and add would give other bits on other processors.
    if(NOT MSVC)
        target_compile_options(crowd_${linkage} PRIVATE -ffp-contract=off)
    endif()
endforeach()
