# Builds the C API with cargo, and gives the targets Tierra::static and Tierra::shared. Use this folder with
# add_subdirectory, or install it for find_package(Tierra).
cmake_minimum_required(VERSION 3.20)
project(Tierra VERSION 0.1.0 LANGUAGES C)

set(TIERRA_PREBUILT "" CACHE PATH "A folder that has the libraries already, so that cargo is not run")
set(TIERRA_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/include")
if(TIERRA_PREBUILT)
    set(TIERRA_LIBRARY_DIR "${TIERRA_PREBUILT}")
else()
    set(TIERRA_LIBRARY_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo/release")
endif()
include(cmake/TierraTargets.cmake)

if(NOT TIERRA_PREBUILT)
    find_program(CARGO cargo REQUIRED)
    add_custom_target(tierra_cargo ALL
        COMMAND "${CARGO}" build --release --locked -p tierra-c --target-dir "${CMAKE_CURRENT_BINARY_DIR}/cargo"
        BYPRODUCTS ${TIERRA_LIBRARIES}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        USES_TERMINAL VERBATIM)
    add_dependencies(Tierra::static tierra_cargo)
    add_dependencies(Tierra::shared tierra_cargo)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(TierraConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES include/tierra.h DESTINATION include)
install(FILES ${TIERRA_LIBRARIES} DESTINATION lib)
install(FILES cmake/TierraConfig.cmake cmake/TierraTargets.cmake "${CMAKE_CURRENT_BINARY_DIR}/TierraConfigVersion.cmake"
    DESTINATION lib/cmake/Tierra)
