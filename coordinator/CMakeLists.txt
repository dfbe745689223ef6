grinder_folder(scheduling grinder_model)
grinder_folder(analysis grinder_scheduling)
grinder_folder(search grinder_analysis)
grinder_folder(service grinder_search)

grinder_folder(store grinder_analysis SQLite::SQLite3)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/sql/*.sql)
grinder_embed(grinder_store migration_files ${migrations})

grinder_folder(fetch grinder_store grinder_wire grinder_archive CURL::libcurl)

grinder_folder(text grinder_analysis)
grinder_folder(targets grinder_analysis)
grinder_folder(pools grinder_fetch grinder_config)
grinder_folder(api grinder_service grinder_fetch grinder_reports grinder_text grinder_targets)
grinder_embed(grinder_api site_files ${WEB_FILES} ${PROJECT_SOURCE_DIR}/schema/openapi.json)
add_dependencies(grinder_api dashboard)

grinder_folder(serve grinder_api grinder_pools)
grinder_folder(cli grinder_serve CLI11::CLI11)

add_executable(grinder main.cpp)
target_link_libraries(grinder PRIVATE grinder_cli)
install(TARGETS grinder)

# With glibc's allocator a busy coordinator stores a fifth fewer results. jemalloc would hang under faketime.
if(NOT GRINDER_SANITIZE)
  find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_libraries(grinder PRIVATE ${MIMALLOC_LIBRARY})
endif()
