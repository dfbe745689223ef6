# What is installed beside the programs, and the two Debian packages; see scripts/package.
set(deploy ${PROJECT_SOURCE_DIR}/deploy)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The grinder project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs flaky tests many times, on many machines")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(executable OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${executable})

function(install_manual program component)
  set(page ${PROJECT_BINARY_DIR}/${program}.1.gz)
  set(sources ${deploy}/man/${program}.1.in ${deploy}/man/make-page.sh ${deploy}/man/help-to-roff.awk)
  add_custom_command(OUTPUT ${page}
    COMMAND ${deploy}/man/make-page.sh $<TARGET_FILE:${program}> ${deploy}/man/${program}.1.in ${page}
    DEPENDS ${program} ${sources} VERBATIM)
  add_custom_target(${program}-manual ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${component})
endfunction()

# The package has the name of its program, and so have the service and its user.
macro(grinder_package package component)
  # The page comes from running the program, dozens of times.
  if(NOT CMAKE_CROSSCOMPILING AND NOT GRINDER_SANITIZE)
    install_manual(${package} ${component})
  endif()
  install(FILES ${deploy}/completion/grinder.bash RENAME ${package}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT ${component})
  install(FILES LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${package} COMPONENT ${component})

  # Outside any prefix, so only the package has these.
  install(FILES ${deploy}/systemd/${package}.service DESTINATION /lib/systemd/system
    COMPONENT ${component}_service EXCLUDE_FROM_ALL)
  install(FILES ${deploy}/config/${component}.toml DESTINATION /etc/grinder
    COMPONENT ${component}_service EXCLUDE_FROM_ALL)

  string(TOUPPER ${component} group)
  set(CPACK_COMPONENT_${group}_GROUP ${component})
  set(CPACK_COMPONENT_${group}_SERVICE_GROUP ${component})
  set(CPACK_DEBIAN_${group}_PACKAGE_NAME ${package})
  set(control ${PROJECT_BINARY_DIR}/debian/${package})
  set(package ${package})
  file(CONFIGURE OUTPUT ${control}/conffiles CONTENT "/etc/grinder/${component}.toml\n")
  set(CPACK_DEBIAN_${group}_PACKAGE_CONTROL_EXTRA ${control}/conffiles)
  foreach(script postinst prerm postrm)
    configure_file(${deploy}/debian/${script}.in ${control}/${script} @ONLY)
    list(APPEND CPACK_DEBIAN_${group}_PACKAGE_CONTROL_EXTRA ${control}/${script})
  endforeach()
endmacro()

grinder_package(grinder-agent agent)
set(CPACK_DEBIAN_AGENT_DESCRIPTION "The agent runs tests on a build machine for a grinder coordinator.")
set(CPACK_DEBIAN_AGENT_PACKAGE_DEPENDS "adduser, init-system-helpers")
set(CPACK_DEBIAN_AGENT_PACKAGE_RECOMMENDS "ca-certificates, elfutils | gdb")
set(CPACK_DEBIAN_AGENT_PACKAGE_SUGGESTS "valgrind")

if(NOT GRINDER_AGENT_ONLY)
  grinder_package(grinder coordinator)
  set(CPACK_DEBIAN_COORDINATOR_DESCRIPTION "The grinder command, and the coordinator with its dashboard.")
  # Local mode starts the agent program.
  set(CPACK_DEBIAN_COORDINATOR_PACKAGE_DEPENDS "grinder-agent (= ${PROJECT_VERSION}), adduser, init-system-helpers")
  set(CPACK_DEBIAN_COORDINATOR_PACKAGE_RECOMMENDS "ca-certificates, git")
  install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/grinder COMPONENT coordinator
    PATTERN *.sh PERMISSIONS ${executable})
endif()
include(CPack)
