# Each {{FILE}} in index.html stands for that file of the page.
file(READ page/index.html page)
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/page page/*)
foreach(part ${parts})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${part})
  file(READ page/${part} content)
  string(REPLACE "{{${part}}}" "${content}" page "${page}")
endforeach()
file(CONFIGURE OUTPUT Page.html.inc CONTENT "R\"page(@page@)page\"" @ONLY)

graphkiln_library(report)
