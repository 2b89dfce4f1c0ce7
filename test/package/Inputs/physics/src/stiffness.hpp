#pragma once

constexpr int stiffness = 3;
