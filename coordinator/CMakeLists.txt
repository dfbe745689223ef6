grinder_folder(statistics USES model)
grinder_folder(failures USES model)
grinder_folder(scheduling USES model)
grinder_folder(analysis USES scheduling statistics failures)
grinder_folder(builds USES analysis reports)
grinder_folder(wording USES analysis builds)
grinder_folder(hunting USES wording)
grinder_folder(triage USES hunting)
grinder_folder(search USES scheduling statistics failures)
grinder_folder(service USES search)
grinder_folder(retention USES scheduling)
grinder_folder(targets USES model reports)

grinder_folder(store USES analysis builds retention LINKS SQLite::SQLite3)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/sql/*.sql)
grinder_embed(grinder_store migration_files ${migrations})

grinder_folder(io USES wire model LINKS CURL::libcurl)
grinder_folder(fetch USES store io archive reports)
grinder_folder(pools USES io config)
grinder_folder(application USES triage service fetch targets reports)

grinder_folder(text USES wording)
grinder_folder(api USES application text)
grinder_embed(grinder_api site_files ${WEB_FILES} ${PROJECT_SOURCE_DIR}/schema/openapi.json)
add_dependencies(grinder_api dashboard)

grinder_folder(serve USES api pools)
grinder_folder(cli USES serve LINKS CLI11::CLI11)

add_executable(grinder main.cpp)
target_link_libraries(grinder PRIVATE grinder_cli)
install(TARGETS grinder)

# With glibc's allocator a busy coordinator stores a fifth fewer results. jemalloc would hang under faketime.
if(NOT GRINDER_SANITIZE)
  find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_libraries(grinder PRIVATE ${MIMALLOC_LIBRARY})
endif()
