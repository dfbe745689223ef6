grinder_folder(scheduling grinder_model)
grinder_folder(analysis grinder_scheduling)
grinder_folder(service grinder_scheduling)

grinder_folder(store grinder_analysis SQLite::SQLite3)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/sql/*.sql)
grinder_embed(grinder_store migration_files ${migrations})
