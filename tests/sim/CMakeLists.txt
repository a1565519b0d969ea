file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sim_world OBJECT ${sources})
target_link_libraries(sim_world PUBLIC askq_broker)

function(simulator name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE sim_world)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

simulator(sim)
add_test(NAME sim COMMAND sim 1 16)

# The simulator must fail with this complaint once a copy of a broker's file has a bug planted in it.
function(planted_bug name file right wrong complaint)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  string(REPLACE "${right}" "${wrong}" text "${text}")
  file(GENERATE OUTPUT ${name}.c CONTENT "${text}")
  simulator(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  add_test(NAME ${name} COMMAND ${name} 1 20)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${complaint}")
endfunction()

planted_bug(sim_acknowledges_early broker/store/storage.c
  "if (all_is_stored(self))" "if (all_is_stored(self) || to)" "before it was stored")
planted_bug(sim_forgets_reservations broker/queue/permits.c
  "charge(self, held, more)" "charge(self, held, 0)" "tokens were spent")
planted_bug(sim_never_sweeps broker/runs/sweep.c "folders_sweep(self);" "" "never swept")
# Only the runs that follow the faults show these.
planted_bug(sim_has_no_patience broker/queue/outages.c
  "if (is_out_of_patience(self, failed))" "if (is_out_of_patience(self, failed) || why)" "did not succeed")
planted_bug(sim_forgets_pauses broker/sources/registry.c
  "each->id, true)" "each->id, false)" "a paused source")
planted_bug(sim_forgets_grants broker/runs/admit.c "if (held.grants)" "if (!subject)" "without its grant")
planted_bug(sim_refuses_results broker/runs/results.c
  "== expected_outputs(" "> expected_outputs(" "did not succeed")
planted_bug(sim_loses_votes proto/vote.c
  "agreeing > best.agreeing" "agreeing < best.agreeing" "minority")

# In this seed, a run comes to hold results while another of its queries waits for memory.
add_test(NAME sim_short_of_memory COMMAND sim 63)

planted_bug(sim_makes_up_every_time broker/schedules/firing.c
  "due_s * SECOND, NULL" "due_s ? late->due : 0, NULL" "a run too many|has no run")
planted_bug(sim_piles_runs_up broker/schedules/firing.c
  "if (is_running(self, late))" "if (late->is_firing)" "a run too many|piled up")
