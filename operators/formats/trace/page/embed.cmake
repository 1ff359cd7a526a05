# Puts the style and the scripts into page.html, and writes what comes before and after its trace as
# the bytes of two C arrays, in `directory`.
function(weir_embed_page directory)
    set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    set(scripts format.js model.js graph.js chart.js tables.js main.js)
    list(TRANSFORM scripts PREPEND ${here}/)
    set_property(DIRECTORY APPEND PROPERTY
        CMAKE_CONFIGURE_DEPENDS ${here}/page.html ${here}/page.css ${scripts})

    file(READ ${here}/page.html page)
    file(READ ${here}/page.css style)
    set(script "")
    foreach(file IN LISTS scripts)
        file(READ ${file} text)
        string(APPEND script "${text}\n")
    endforeach()
    string(REPLACE "@style@" "${style}" page "${page}")
    string(REPLACE "@script@" "${script}" page "${page}")

    string(REGEX REPLACE "@trace@.*" "" head "${page}")
    string(REGEX REPLACE ".*@trace@" "" tail "${page}")
    foreach(part head tail)
        string(HEX "${${part}}" bytes)
        string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
        file(CONFIGURE OUTPUT ${directory}/page_${part}.inc CONTENT "${bytes}\n")
    endforeach()
endfunction()
