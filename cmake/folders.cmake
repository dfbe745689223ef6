# How folders become libraries.

# Compiles these sources of `target` as one translation unit, NAME.cpp. Most of the time that a small file takes goes to
# the standard library's headers and templates, and this pays for them once. CMake's own unity files name their sources
# by absolute paths, so another checkout would miss the compiler cache.
function(grinder_compile_together target name)
  set(lines "")
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH source ${PROJECT_SOURCE_DIR} ${source})
    string(APPEND lines "#include \"${source}\"\n")
  endforeach()
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/units/${name}.cpp)
  file(CONFIGURE OUTPUT ${unit} CONTENT "${lines}")
  target_sources(${target} PRIVATE ${unit})
endfunction()

# grinder_folder(FOLDER USES folders... LINKS libraries... WITHOUT files...) makes the library grinder_FOLDER. The build
# fails if the folder includes a header of any but those that it uses, directly or through them.
function(grinder_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "" "USES;LINKS;WITHOUT")
  set(target grinder_${folder})
  set(directory ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  add_library(${target} STATIC)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${its_LINKS})

  file(RELATIVE_PATH allowed ${PROJECT_SOURCE_DIR} ${directory})
  foreach(used IN LISTS its_USES)
    # This fails for a folder that is declared later, so there can be no cycle.
    get_target_property(theirs grinder_${used} ALLOWED_FOLDERS)
    list(APPEND allowed ${theirs})
    target_link_libraries(${target} PUBLIC grinder_${used})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_target_properties(${target} PROPERTIES ALLOWED_FOLDERS "${allowed}")

  file(GLOB files CONFIGURE_DEPENDS ${directory}/*.cpp ${directory}/*.hpp)
  set(check ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(OUTPUT ${folder}.checked
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" "-DALLOWED=${allowed}" -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}.checked
    DEPENDS ${files} ${check} COMMENT "Checking what ${folder} includes" VERBATIM)
  target_sources(${target} PRIVATE ${folder}.checked)

  list(FILTER files INCLUDE REGEX "\\.cpp$")
  list(TRANSFORM its_WITHOUT PREPEND ${directory}/)
  list(REMOVE_ITEM files ${its_WITHOUT})
  grinder_compile_together(${target} ${folder} ${files})
endfunction()

# Gives `target` the function `std::span<const EmbeddedFile> NAME()`, which lists the files by their base names.
function(grinder_embed target name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${source} "-DFILES=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
