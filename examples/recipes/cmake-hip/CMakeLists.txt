cmake_minimum_required(VERSION 3.21)
project(scale LANGUAGES HIP)

# The first call builds the plugin, against the LLVM that the HIP compiler belongs to.
file(REAL_PATH "${CMAKE_HIP_COMPILER}" compiler)
cmake_path(REPLACE_FILENAME compiler llvm-config OUTPUT_VARIABLE llvm_config)
find_program(SSARA ssara REQUIRED)
execute_process(
  COMMAND "${SSARA}" plugin --llvm-config "${llvm_config}"
  OUTPUT_VARIABLE plugin OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_compile_options("$<$<COMPILE_LANGUAGE:HIP>:-fpass-plugin=${plugin}>")

add_library(scale STATIC scale.hip)
