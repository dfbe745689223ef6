grinder_folder(base LINKS Boost::headers OpenSSL::Crypto spdlog::spdlog PkgConfig::zstd Threads::Threads)
target_include_directories(grinder_base SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_compile_definitions(grinder_base PRIVATE GRINDER_VERSION="${PROJECT_VERSION}")

# The agent serves nothing, and the server is among the slowest files to compile.
if(GRINDER_AGENT_ONLY)
  set(unused_by_agent server.cpp)
endif()
grinder_folder(wire USES base LINKS OpenSSL::SSL ${BOOST_URL_LIBRARY} WITHOUT ${unused_by_agent})
grinder_folder(model USES base)
grinder_folder(archive USES base LINKS LibArchive::LibArchive ${ZLIB_LIBRARIES})
grinder_folder(reports USES model LINKS pugixml PkgConfig::re2)
grinder_folder(config USES model LINKS tomlplusplus::tomlplusplus)
