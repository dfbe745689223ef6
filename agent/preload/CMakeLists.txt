# The library that --chaos preloads. It must load beside any C library that a test has, so it is linked against none,
# and takes none of the options that the programs get. Before glibc 2.34, dlsym and threads had libraries of their own.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(grinder-chaos MODULE ${sources})
target_include_directories(grinder-chaos PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(grinder-chaos PRIVATE _GNU_SOURCE)
set_target_properties(grinder-chaos PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden
  COMPILE_OPTIONS "-O2;-Wall;-Wextra;-Wno-missing-field-initializers;-U_FORTIFY_SOURCE;-fno-stack-protector;-fasynchronous-unwind-tables"
  LINK_OPTIONS "-nostdlib;-s;LINKER:-z,now,-Bsymbolic-functions,--wrap=_dl_find_object,--exclude-libs=ALL,--no-as-needed")
target_link_libraries(grinder-chaos PRIVATE -lgcc_eh -lgcc -l:libdl.so.2 -l:libpthread.so.0)

# The agent may include its headers.
add_library(grinder_preload INTERFACE)
set_target_properties(grinder_preload PROPERTIES ALLOWED_FOLDERS agent/preload)
