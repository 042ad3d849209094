// The whole public interface: views of columns and a request in, tables out.
#pragma once

#include <scoresweep/classes.hpp>
#include <scoresweep/dataset.hpp>
#include <scoresweep/error.hpp>
#include <scoresweep/evaluator.hpp>
#include <scoresweep/report.hpp>
#include <scoresweep/request.hpp>
