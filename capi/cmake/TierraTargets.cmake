# Makes the targets from TIERRA_LIBRARY_DIR and TIERRA_INCLUDE_DIR, and lists their files in TIERRA_LIBRARIES.
add_library(Tierra::static STATIC IMPORTED GLOBAL)
add_library(Tierra::shared SHARED IMPORTED GLOBAL)
set(_tierra_static "${TIERRA_LIBRARY_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}tierra_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(_tierra_shared "${TIERRA_LIBRARY_DIR}/libtierra_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(_tierra_import "")

# The system's libraries are those that Rust's needs, and C++'s for meshopt.
if(WIN32)
    set(_tierra_shared "${TIERRA_LIBRARY_DIR}/tierra_c.dll")
    set(_tierra_system kernel32 ntdll userenv ws2_32 dbghelp)
    if(MSVC)
        set(_tierra_import "${TIERRA_LIBRARY_DIR}/tierra_c.dll.lib")
    else()
        set(_tierra_import "${TIERRA_LIBRARY_DIR}/libtierra_c.dll.a")
        list(APPEND _tierra_system stdc++)
    endif()
elseif(APPLE)
    set(_tierra_system c++)
else()
    set(_tierra_system stdc++ m pthread dl)
endif()

set_target_properties(Tierra::static PROPERTIES
    IMPORTED_LOCATION "${_tierra_static}"
    INTERFACE_INCLUDE_DIRECTORIES "${TIERRA_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES "${_tierra_system}")
set_target_properties(Tierra::shared PROPERTIES
    IMPORTED_LOCATION "${_tierra_shared}"
    IMPORTED_IMPLIB "${_tierra_import}"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${TIERRA_INCLUDE_DIR}")
set(TIERRA_LIBRARIES "${_tierra_static}" "${_tierra_shared}" ${_tierra_import})
