grinder_folder(link grinder_model)
grinder_folder(process grinder_base)
grinder_folder(verdict grinder_reports)
