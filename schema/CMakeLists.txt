grinder_folder(base Boost::headers OpenSSL::Crypto spdlog::spdlog PkgConfig::zstd Threads::Threads)
target_include_directories(grinder_base SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS GRINDER_VERSION="${PROJECT_VERSION}")
