grinder_folder(base Boost::headers OpenSSL::Crypto spdlog::spdlog PkgConfig::zstd Threads::Threads)
target_include_directories(grinder_base SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS GRINDER_VERSION="${PROJECT_VERSION}")

grinder_folder(model grinder_base)
grinder_folder(wire grinder_base OpenSSL::SSL ${BOOST_URL_LIBRARY})
grinder_folder(archive grinder_base LibArchive::LibArchive)
grinder_folder(reports grinder_base pugixml PkgConfig::re2)
grinder_folder(config grinder_model tomlplusplus::tomlplusplus)
