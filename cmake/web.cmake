# Builds the dashboard into WEB_FILES. npm works in a copy under the build directory, so the sources stay clean.
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(web_source ${PROJECT_SOURCE_DIR}/web)
set(web_build ${PROJECT_BINARY_DIR}/web)
file(GLOB_RECURSE web_inputs CONFIGURE_DEPENDS ${web_source}/src/* ${web_source}/static/*)
set(WEB_FILES index.html app.js app.css icon.svg)
list(TRANSFORM WEB_FILES PREPEND ${web_build}/dist/)

add_custom_command(OUTPUT ${web_build}/installed
  COMMAND ${CMAKE_COMMAND} -E make_directory ${web_build}
  COMMAND ${CMAKE_COMMAND} -E copy ${web_source}/package.json ${web_source}/package-lock.json ${web_build}
  COMMAND ${NPM} ci --prefix ${web_build} --omit=dev --prefer-offline --no-audit --no-fund --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch ${web_build}/installed
  DEPENDS ${web_source}/package-lock.json
  COMMENT "Installing the dashboard's packages" VERBATIM)
add_custom_command(OUTPUT ${WEB_FILES}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${web_build}/src ${web_build}/static
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web_source}/src ${web_build}/src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web_source}/static ${web_build}/static
  COMMAND ${CMAKE_COMMAND} -E copy ${web_source}/build.mjs ${web_source}/tsconfig.json ${web_build}
  COMMAND ${NODE} ${web_build}/build.mjs ${web_build}/dist
  DEPENDS ${web_build}/installed ${web_inputs} ${web_source}/build.mjs ${web_source}/tsconfig.json
  COMMENT "Building the dashboard" VERBATIM)
add_custom_target(dashboard DEPENDS ${WEB_FILES})
