# Writes OUTPUT, a C++ source that holds FILES. See grinder_embed.
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "    {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"schema/base/embedded.hpp\"
namespace grinder {
std::span<const EmbeddedFile> ${NAME}() {
  static const EmbeddedFile files[] = {\n${entries}  };
  return files;
}
}\n")
