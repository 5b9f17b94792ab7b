# find_package(cymedoids) gives the target cymedoids::cymedoids. It adds the header's folder and links
# nothing. The header includes Python.h, which Python_add_library and its like provide.
get_filename_component(cymedoids_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../include" ABSOLUTE)

if(NOT TARGET cymedoids::cymedoids)
    add_library(cymedoids::cymedoids INTERFACE IMPORTED)
    set_target_properties(
        cymedoids::cymedoids PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${cymedoids_INCLUDE_DIR}"
    )
endif()
